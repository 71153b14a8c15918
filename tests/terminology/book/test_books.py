"""The readers of the code books, on miniature books of invented entries, and then on the real ones."""

from xml.etree.ElementTree import fromstring

import pytest

from coding_app.terminology import load_code_system
from coding_app.terminology.book import CodeBook, NoteKind, search_codes
from coding_app.terminology.book.contents import Index, IndexEntry, TabularNote, essential
from coding_app.terminology.book.drugs import Intent, drugs_by_name
from coding_app.terminology.book.rtf import paragraphs
from coding_app.terminology.book.rtf_books import read_rtf_index, read_rtf_notes
from coding_app.terminology.book.walking import index_leads
from coding_app.terminology.book.xml_books import read_xml_index, read_xml_notes


def rtf(*lines):
    body = "".join(rf"\pard\s{style}\li{indent} {text}\par " for style, indent, text in lines)
    return (r"{\rtf1{\info}" + body + "}").encode()


def test_a_word_is_whole_across_a_change_of_font():
    [paragraph] = paragraphs(rtf((17, 0, r"{\b M\'e9ni}{\f2 \'e8re}{\*\bkmkstart x}\tab 386.00")))
    assert (paragraph.style, paragraph.text) == (17, "Ménière\t386.00")


def test_the_icd9_index_keeps_levels_references_and_manifestations():
    book = rtf(
        (17, 0, "Wobble (mild) 781.2"),
        (18, 0, "of nerves 250.6 [357.2]"),
        (17, 0, r"Totter \'ad see Wobble"),
    )
    assert read_rtf_index({"dindex": book}).diseases == [
        IndexEntry(("Wobble (mild)",), ("781.2",)),
        IndexEntry(("Wobble (mild)", "of nerves"), ("250.6", "357.2")),
        IndexEntry(("Totter",), (), "Wobble"),
    ]


def test_an_icd9_note_repeats_its_lead_in_on_each_line_beneath():
    book = rtf(
        (1, 0, r"781.2\tab Wobble"),
        (2, 0, "Excludes: wobble of:"),
        (2, 100, "knee (719.76)"),
        (2, 100, "hip (719.75)"),
    )
    assert list(read_rtf_notes(book)) == [
        TabularNote("781.2", NoteKind.EXCLUDES, "wobble of knee (719.76)"),
        TabularNote("781.2", NoteKind.EXCLUDES, "wobble of hip (719.75)"),
    ]


def test_the_icd10_books_keep_levels_references_and_notes():
    index = fromstring(
        "<ICD10CM.index><mainTerm><title>Wobble<nemod>(mild)</nemod></title><code>R26.-</code>"
        "<term><title>of ear</title><see>Vertigo</see></term></mainTerm></ICD10CM.index>"
    )
    assert read_xml_index([index]).diseases == [
        IndexEntry(("Wobble (mild)",), ("R26",)),
        IndexEntry(("Wobble (mild)", "of ear"), (), "Vertigo"),
    ]
    tabular = fromstring("<a><diag><name>R26</name><excludes1><note>totter (R27.0)</note></excludes1></diag></a>")
    assert list(read_xml_notes(tabular)) == [TabularNote("R26", NoteKind.EXCLUDES_1, "totter (R27.0)")]


def test_nested_parentheses_are_non_essential():
    assert essential("Wobble (mild (slight)) (late), upright") == "Wobble, upright"


def test_a_see_reference_takes_over_its_targets_subterms_and_a_circle_ends():
    entries = [
        IndexEntry(("Wobble (mild)",), ("781.2",)),
        IndexEntry(("Wobble (mild)", "aural"), ("386.00",)),
        IndexEntry(("Totter",), (), "Wobble"),
        IndexEntry(("Hither",), (), "Thither"),
        IndexEntry(("Thither",), (), "Hither"),
    ]
    leads = {lead.text: lead for lead in index_leads(load_code_system("icd9cm"), Index(diseases=entries))}
    assert {text: lead.code for text, lead in leads.items()} == {
        "Wobble": "781.2",
        "Wobble, aural": "386.00",
        "Totter": "781.2",
        "Totter, aural": "386.00",
    }
    assert leads["Totter, aural"].path == "Totter: see Wobble, aural"


def test_a_brand_takes_its_generics_row_of_the_drug_table():
    row = IndexEntry(("Warfarin (sodium)",), ("964.2", "E858.2", "E934.2", "E950.4", "E962.0", "E980.4"))
    drug, system = drugs_by_name(Index(drugs=[row]))["coumadin"], load_code_system("icd9cm")
    assert drug.codes(system, Intent.ADVERSE_EFFECT) == ["E934.2"]
    assert drug.codes(system, Intent.SELF_HARM) == ["964.2", "E950.4"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "query", "start"),
    [
        ("icd9cm", "failure to progress", "661.2"),
        ("icd9cm", "adverse effect digoxin", "E942.1"),
        ("icd9cm", "lisinopril", "E942.6"),
        ("icd10cm", "housemaid's knee", "M70.4"),
        ("icd10cm", "adverse effect digoxin", "T46.0X5"),
        ("icd10cm", "lisinopril", "T46.4X5"),
    ],
)
def test_search_walks_the_index_and_the_drug_table(with_references, system, query, start):
    hits = search_codes(load_code_system(system), query, limit=3)
    assert any(hit.code.startswith(start) for hit in hits), hits


@pytest.mark.slow
def test_a_code_has_the_notes_of_its_category(with_references):
    notes = CodeBook(load_code_system("icd9cm")).notes("428.22", NoteKind.CODE_FIRST)
    assert any(note.code == "428" and "hypertension" in note.text for note in notes)
