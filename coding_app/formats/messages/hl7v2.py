"""HL7 v2 messages: notes from the OBX segments of MDM and ORU, and codes from DG1."""

import re
from collections.abc import Iterator
from typing import IO

from coding_app.common.decoding import decode
from coding_app.common.errors import FormatError
from coding_app.encounter import Stay
from coding_app.formats.documents import from_base64
from coding_app.formats.files import FileFormat, ReaderContext, Sample, named_by_file, read_whole
from coding_app.formats.messages.payloads import payload_text
from coding_app.formats.records import Change, Level, Part, Place

_CHANGES = {
    "T05": Change.ADDENDUM,
    "T06": Change.ADDENDUM,
    "T04": Change.REPLACEMENT,
    "T08": Change.REPLACEMENT,
    "T09": Change.REPLACEMENT,
    "T10": Change.REPLACEMENT,
    "T11": Change.CANCELLATION,
}
_START = re.compile(r"(MSH|FHS|BHS)[^\w\s]{4}")
_ESCAPED_ENCODINGS = ("utf_8", "cp1252")
_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}([^\w\s]|$)")


class Hl7(FileFormat):
    def recognises(self, sample: Sample) -> bool:
        return bool(_START.match(sample.start))

    def parts(self, sample: Sample, stream: IO[bytes], context: ReaderContext) -> Iterator[Part]:
        return named_by_file(sample.name, _parts(sample.name, decode(read_whole(stream)), context))


class _Message:
    def __init__(self, lines: list[str]) -> None:
        self._field, self._component, self._repeat, self._escape, self._subcomponent = list(lines[0][3:8])
        joined: list[list[str]] = []
        for line in lines:  # A line that is no segment is a raw line break inside a field.
            if _SEGMENT.match(line) and line[3:4] in ("", self._field) or not joined:
                joined.append([])
            joined[-1].append(line)
        self.segments = ["\n".join(pieces).rstrip().split(self._field) for pieces in joined]
        self.segments[0].insert(1, self._field)  # MSH counts its separator as a field.

    def all(self, name: str) -> list[list[str]]:
        return [segment for segment in self.segments if segment[0] == name]

    def first(self, name: str, field: int, component: int = 1) -> str:
        return self.value(next(iter(self.all(name)), []), field, component)

    def value(self, segment: list[str], field: int, component: int = 1) -> str:
        components = "".join(segment[field : field + 1]).split(self._repeat)[0].split(self._component)
        value = "".join(components[component - 1 : component]).strip()
        return "" if value == '""' else self._unescape(value)

    def lines(self, segment: list[str], field: int) -> str:
        return "\n".join(map(self._unescape, "".join(segment[field : field + 1]).split(self._repeat)))

    def _unescape(self, text: str) -> str:
        plain = {"F": self._field, "S": self._component, "R": self._repeat, "E": self._escape, "T": self._subcomponent}

        def replace(match: re.Match[str]) -> str:
            code = match[1]
            if code.startswith("X"):
                return decode(bytes.fromhex(code[1:]), _ESCAPED_ENCODINGS)
            return plain.get(code, "\n" if code.startswith((".br", ".sp", ".ce")) else "")

        escape = re.escape(self._escape)
        return re.sub(rf"{escape}([FSRETHN]|X(?:[0-9A-Fa-f]{{2}})+|\.[a-z]{{2}} ?[-+]?\d*){escape}", replace, text)


def _parts(name: str, text: str, context: ReaderContext) -> Iterator[Part]:
    messages: list[list[str]] = []
    for line in re.split(r"\r\n|[\r\n]", re.sub("[\x0b\x1c\ufeff]", "", text).lstrip()):
        if re.match(r"MSH[^\w\s]{4}.", line):
            messages.append([])
        if messages and not re.match(r"[FB][HT]S[^\w\s]", line):
            messages[-1].append(line)
    if not messages:
        raise FormatError("This HL7 file holds no message with a complete MSH segment.")
    for number, lines in enumerate(messages, 1):
        place = Place(name, None, f"message {number}" if len(messages) > 1 else "")
        try:
            yield _part(place, _Message(lines), context)
        except FormatError as error:
            context.report(place, Level.SKIPPED, str(error))


def _part(place: Place, message: _Message, context: ReaderContext) -> Part:
    sex, sent = message.first("PID", 8).upper(), message.first("MSH", 7)
    part = Part(
        place,
        encounter=message.first("PV1", 19) or message.first("PID", 18),
        stay=Stay(message.first("PID", 3) or message.first("PID", 2), sex=sex if sex in ("F", "M") else None),
        dates={"birth_date": message.first("PID", 7), "discharge_date": message.first("PV1", 45), "written_date": sent},
        order=float(re.split("[^0-9]", sent)[0][:14].ljust(14, "0")),
        change=_CHANGES.get(message.first("MSH", 9, 2), Change.ORIGINAL),
        document=message.first("TXA", 12),
        parent_document=message.first("TXA", 13),
    )
    context.add_codes(part, _diagnoses(place, message, context))
    if part.change == Change.CANCELLATION:
        part.text = ""
    elif message.first("MSH", 9) in ("MDM", "ORU") or message.all("TXA"):
        part.text = _note(place, message, context)
    elif not message.all("DG1"):
        raise FormatError("The message holds no note and no diagnosis.")
    elif not part.encounter:
        raise FormatError("The message has diagnoses but no visit number (PV1-19), so no note can match it.")
    return part


def _diagnoses(place: Place, message: _Message, context: ReaderContext) -> Iterator[str]:
    def priority(segment: list[str]) -> int:
        rank = message.value(segment, 15)
        return int(rank) if re.fullmatch("[1-9][0-9]?", rank) else 100

    for segment in sorted(message.all("DG1"), key=priority):
        code, label = message.value(segment, 3), (message.value(segment, 3, 3) or message.value(segment, 2)).upper()
        version = re.match(r"I(?:CD)?-?(9|10)", label)
        system = f"icd{version[1]}cm" if version else label or context.system.name
        if code and context.accepts(system, code, place):
            yield code


def _note(place: Place, message: _Message, context: ReaderContext) -> str:
    warn = context.warner(place)
    pieces: list[str] = []
    encoded: list[str] = []
    has_empty_payload = False
    for segment in message.all("OBX"):
        kind = message.value(segment, 2)
        if message.value(segment, 11) in ("D", "W"):  # Deleted, or posted for the wrong patient.
            warn("An OBX segment is marked as deleted or wrong; it is left out.")
        elif kind in ("TX", "FT", "ST", ""):
            pieces.append(message.lines(segment, 5))
        elif kind == "RP":
            warn("An OBX segment holds only a link. Links are never followed.")
        elif kind == "ED" and not (data := message.value(segment, 5, 5)):
            has_empty_payload = True
        elif kind == "ED" and message.value(segment, 5, 4).lower() == "base64":
            # A long file is cut across segments; a new file starts only after padding or with a known signature.
            if encoded and not encoded[-1].endswith("=") and not data.startswith(("JVBER", "e1xydG", "UEsD")):
                encoded[-1] += data
            else:
                encoded.append(data)
        elif kind == "ED":
            is_hex = message.value(segment, 5, 4).lower() == "hex" and re.fullmatch("([0-9A-Fa-f]{2})+", data)
            pieces.append(payload_text(bytes.fromhex(data) if is_hex else data.encode(), "", place, context))
    pieces += [payload_text(from_base64(data), "", place, context) for data in encoded]
    text = "\n".join(pieces)
    if not text.strip():
        raise FormatError("The message's payload is empty: its OBX segments hold no note. Ask for it to be sent again.")
    if has_empty_payload:
        warn("An attachment in the message is empty.")
    return payload_text(text.encode(), "", place, context) if text.startswith("{\\rtf") else text
