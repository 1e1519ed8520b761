"""The page's own font, since MathML needs one with a MATH table and many machines have none.

It is cut from the STIX fonts that Matplotlib ships, which have the glyphs but not the table.
"""

import io
import logging
from pathlib import Path
from typing import Any

import matplotlib
from fontTools import subset
from fontTools.otlLib.builder import buildMathTable
from fontTools.ttLib import TTFont

_ALWAYS = {*range(0x20, 0x7F), *range(0x1D434, 0x1D468), 0x210E, *range(0x1D6E2, 0x1D71C)}  # ASCII and italic letters
_GROWING = "√()[]{}⟨⟩"
# In thousandths of an em. These are TeX's parameters for text style, where it has one.
_CONSTANTS = {
    "ScriptPercentScaleDown": 72,
    "ScriptScriptPercentScaleDown": 58,
    "AxisHeight": 253,
    "AccentBaseHeight": 460,
    "SubscriptShiftDown": 190,
    "SubscriptTopMax": 370,
    "SubscriptBaselineDropMin": 50,
    "SuperscriptShiftUp": 380,
    "SuperscriptShiftUpCramped": 290,
    "SuperscriptBottomMin": 115,
    "SuperscriptBaselineDropMax": 300,
    "SubSuperscriptGapMin": 160,
    "SuperscriptBottomMaxWithSubscript": 370,
    "SpaceAfterScript": 20,
    "StackTopShiftUp": 444,
    "StackBottomShiftDown": 345,
    "StackGapMin": 150,
    "FractionNumeratorShiftUp": 394,
    "FractionNumeratorGapMin": 90,
    "FractionRuleThickness": 50,
    "FractionDenominatorShiftDown": 345,
    "FractionDenominatorGapMin": 90,
    "OverbarVerticalGap": 120,
    "RadicalVerticalGap": 80,
    "RadicalRuleThickness": 50,
    "RadicalExtraAscender": 50,
}


def _open(name: str) -> Any:
    return TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), recalcTimestamp=False)


def font_file(text: str) -> bytes:
    """A WOFF file with the characters of `text`, and the italics that a browser substitutes in formulas."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on these files' old timestamps
    font = _open("STIXGeneral")
    cutter = subset.Subsetter(subset.Options(layout_features=[], hinting=False, name_IDs=[0, 13, 14]))  # the licence
    cutter.populate(unicodes=_ALWAYS | set(map(ord, text + _GROWING + "∫")))
    cutter.subset(font)
    names, glyphs, metrics = font.getBestCmap(), font["glyf"], font["hmtx"]
    variants = {names[ord(symbol)]: [names[ord(symbol)]] for symbol in _GROWING}
    for size in ("One", "Two", "Three"):
        larger = _open(f"STIXSiz{size}SymReg")
        for symbol in _GROWING:
            source, name = larger.getBestCmap()[ord(symbol)], f"{names[ord(symbol)]}.{size}"
            glyphs[name], metrics[name] = larger["glyf"][source], larger["hmtx"][source]
            glyphs[name].removeHinting()
            variants[names[ord(symbol)]].append(name)
    font.setGlyphOrder(glyphs.glyphOrder)
    root, integral = names[ord("√")], names[ord("∫")]
    glyphs[root].coordinates.scale((0.75, 0.75))  # at full size, it hangs far below a single letter
    glyphs[root].coordinates.toInt()
    glyphs[root].recalcBounds(glyphs)
    metrics[root] = (glyphs[root].xMax - 10, glyphs[root].xMin)
    for name in (names[code] for code in names if code >= 0x1D434 or names[code] == integral):  # room for the slant
        metrics[name] = (max(metrics[name][0], glyphs[name].xMax - 10), metrics[name][1])
    heights = {base: [(n, glyphs[n].yMax - glyphs[n].yMin) for n in sizes] for base, sizes in variants.items()}
    buildMathTable(font, constants=_CONSTANTS, italicsCorrections={integral: 350}, vertGlyphVariants=heights)
    font["name"].setName("Widelimit Report", 1, 3, 1, 0x409)  # a changed font may not keep the name STIX
    font.flavor, file = "woff", io.BytesIO()
    font.save(file)
    return file.getvalue()
