"""XML without entities, and the readable text of HTML and of C-CDA narrative."""

import re
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, ParseError

from coding_app.common.errors import FormatError
from coding_app.formats import limits

XML_START = re.compile(r"(?s)(<!--.*?-->\s*)?(<\?xml|<!DOCTYPE|<(\w+:)?ClinicalDocument\b|<[\w:]+\s[^>]*xmlns)")
_BLOCKS = {"p", "div", "br", "tr", "li", "ul", "ol", "dt", "dd", "table", "caption", "pre", "section", "hr"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "paragraph", "item", "list"}
_CELLS = {"td", "th"}
_UNSEEN = {"script", "style", "title", "del", "s", "strike"}


def parse_xml(source: str | bytes) -> Element:
    """The tree, with namespaces dropped from tags and attributes."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import fromstring

    try:
        root: Element = fromstring(source.lstrip())
    except DefusedXmlException:
        raise FormatError("The XML declares entities, which are never expanded. Export it without them.") from None
    except ParseError as error:
        raise FormatError(f"The XML is damaged at line {error.position[0]}. Export it again.") from None
    except (ValueError, LookupError):
        raise FormatError("The XML is damaged. Export it again.") from None
    level, depth = [root], 0
    while level:
        depth += 1
        limits.check_nesting(depth)
        for element in level:
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        level = [child for element in level for child in element]
    return root


class _Layout(HTMLParser):
    """Blocks become lines, and the cells of a row are separated by tabs."""

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._unseen = 0
        self._preformatted = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._unseen += tag in _UNSEEN
        self._preformatted |= tag == "pre"
        self._pieces.append("\n" if tag in _BLOCKS else "\t" if tag in _CELLS else "")

    def handle_endtag(self, tag: str) -> None:
        self._unseen = max(0, self._unseen - (tag in _UNSEEN))
        self._preformatted &= tag != "pre"
        self._pieces.append("\n" if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data if self._preformatted else re.sub(r"\s+", " ", data))

    def add_element(self, element: Element) -> None:
        if element.get("revised") != "delete":
            self.handle_starttag(element.tag, ())
            self.handle_data(element.text or "")
            for child in element:
                self.add_element(child)
                self.handle_data(child.tail or "")
            self.handle_endtag(element.tag)

    def text(self) -> str:
        lines = "".join(self._pieces).splitlines()
        tidied = ("\t".join(" ".join(cell.split()) for cell in line.strip().split("\t")) for line in lines)
        return "\n".join(line for line in tidied if line)


def html_text(html: str) -> str:
    layout = _Layout()
    try:
        # The standard parser searches to the end of the text for each "<" that opens nothing.
        layout.feed(re.sub(r"<(?!!--|[^<>]*+>)", "&lt;", html))
        layout.close()
    except AssertionError:  # How the standard parser meets a malformed declaration.
        raise FormatError("The HTML is damaged. Save the note as text or PDF.") from None
    return layout.text()


def element_text(element: Element) -> str:
    layout = _Layout()
    layout.add_element(element)
    return layout.text()
