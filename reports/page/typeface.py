"""The page's own fonts, since MathML needs one with a MATH table and many machines have none.

They are cut from those that Matplotlib ships. Its STIX fonts have the glyphs but not the table.
"""

import copy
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
_ROOT_WIDTH = 740  # lengths are in thousandths of an em
# Close to TeX's parameters for text style, where it has one.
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
    "SpaceAfterScript": 45,
    "StackTopShiftUp": 444,
    "StackBottomShiftDown": 345,
    "StackGapMin": 150,
    "FractionNumeratorShiftUp": 394,
    "FractionNumeratorGapMin": 90,
    "FractionRuleThickness": 50,
    "FractionDenominatorShiftDown": 345,
    "FractionDenominatorGapMin": 90,
    "OverbarVerticalGap": 120,
    "RadicalVerticalGap": 190,  # more than TeX's, since a browser rounds the bar to a whole pixel
    "RadicalRuleThickness": 50,
    "RadicalExtraAscender": 50,
}


def _open(name: str) -> Any:
    return TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), recalcTimestamp=False)


def _cut(name: str, codes: set[int]) -> Any:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on these files' old timestamps
    font = _open(name)
    cutter = subset.Subsetter(subset.Options(layout_features=[], hinting=False, name_IDs=[0, 13, 14]))  # the licence
    cutter.populate(unicodes=codes)
    cutter.subset(font)
    font["name"].setName("Widelimit Report", 1, 3, 1, 0x409)  # a changed font may not keep its name
    return font


def _woff(font: Any) -> bytes:
    font.flavor, file = "woff", io.BytesIO()
    font.save(file)
    return file.getvalue()


def symbols_font(text: str) -> bytes:
    """A WOFF file with the marks and raised letters of `text`, for where the reader's fonts lack them."""
    return _woff(_cut("DejaVuSans", {code for code in map(ord, set(text)) if code > 0x7F}))


def mathematics_font(text: str) -> bytes:
    """A WOFF file with the characters of `text`, and the italics that a browser substitutes in formulas."""
    font = _cut("STIXGeneral", _ALWAYS | set(map(ord, {*text, *_GROWING, "∫"})))
    names, glyphs, metrics = font.getBestCmap(), font["glyf"], font["hmtx"]
    variants = {names[ord(symbol)]: [names[ord(symbol)]] for symbol in _GROWING}
    for size in ("One", "Two", "Three"):
        larger = _open(f"STIXSiz{size}SymReg")
        for symbol in _GROWING:
            source, name = larger.getBestCmap()[ord(symbol)], f"{names[ord(symbol)]}.{size}"
            glyphs[name], metrics[name] = larger["glyf"][source], larger["hmtx"][source]
            glyphs[name].removeHinting()
            variants[names[ord(symbol)]].append(name)
    root, integral = names[ord("√")], names[ord("∫")]
    glyphs["root"] = copy.deepcopy(glyphs[root])  # it hangs far below one letter, so a smaller copy takes its place
    variants[root].insert(1, "root")
    font.setGlyphOrder(glyphs.glyphOrder)
    for name in variants[root]:  # Chromium leaves room for the widest, so all get one width
        glyphs[name].coordinates.scale((_ROOT_WIDTH / glyphs[name].xMax, 0.75 if name == root else 1))
        glyphs[name].coordinates.toInt()
        glyphs[name].recalcBounds(glyphs)
        metrics[name] = (_ROOT_WIDTH - 15, glyphs[name].xMin)
    for name in (integral, *(names[code] for code in names if code >= 0x1D434)):  # room for the slant
        metrics[name] = (max(metrics[name][0], glyphs[name].xMax - 10), metrics[name][1])
    heights = {base: [(n, glyphs[n].yMax - glyphs[n].yMin) for n in sizes] for base, sizes in variants.items()}
    buildMathTable(font, constants=_CONSTANTS, italicsCorrections={integral: 350}, vertGlyphVariants=heights)
    return _woff(font)
