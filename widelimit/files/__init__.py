"""Users' data files: NumPy arrays and delimited text. Nothing in a file is ever unpickled or executed."""
