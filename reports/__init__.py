"""Terminal, HTML, JSON and figures. This part draws results and decides nothing."""
