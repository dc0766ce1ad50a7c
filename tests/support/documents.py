"""Write the same paragraphs in every document format, and the same segments in every bilingual format."""

import csv
import io
import json
import textwrap
import zipfile
from html import escape

WORD_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def make_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def wrap_elements(tag, texts):
    return "\n".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def make_word_run(text):
    return f"<w:r><w:t xml:space='preserve'>{escape(text)}</w:t></w:r>"


def make_word_paragraph(text):
    return f"<w:p>{make_word_run(text)}</w:p>"


def make_word_table(rows):
    cells = ("".join(f"<w:tc>{make_word_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def make_docx(body):
    relationship = '<Relationship Type="http://x/officeDocument" Target="word/document.xml"/>'
    document = f'<w:document xmlns:w="{WORD_NAMESPACE}"><w:body>{body}</w:body></w:document>'
    return make_zip(
        {"_rels/.rels": f"<Relationships>{relationship}</Relationships>", "word/document.xml": document}
    )


def make_epub(chapters, extra_members=()):
    """Return a book with the XHTML bodies `chapters`, whose manifest order is the reverse of the spine's."""
    indices = range(len(chapters))
    items = "".join(f'<item id="c{index}" href="c%20{index}.xhtml"/>' for index in reversed(indices))
    spine = "".join(f'<itemref idref="c{index}"/>' for index in indices)
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<metadata><dc:title>Tides</dc:title><dc:creator>Zoë Hale</dc:creator></metadata>"
        f'<manifest><item id="nav" href="nav.xhtml" properties="nav"/>{items}</manifest>'
        f'<spine><itemref idref="nav"/>{spine}</spine></package>'
    )
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="book/package.opf"/></container>',
        "book/package.opf": package,
        "book/nav.xhtml": "<p>Contents</p>",
    }
    for index, body in enumerate(chapters):
        members[f"book/c {index}.xhtml"] = f"<html><head><title/></head><body>{body}</body></html>"
    return make_zip(members | dict(extra_members))


def make_tei(body):
    return (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>Tides</title>'
        "<author>Hale, Zoë (1850 - 1920)</author></titleStmt></fileDesc></teiHeader><text>"
        f"<front><p>Dedication</p></front><body>{body}</body><back><p>Index</p></back></text></TEI>"
    )


def make_pdf(lines, lines_per_page=40):
    """Return a PDF of `lines` in Courier, with a running head and page numbers."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"",
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    for number, start in enumerate(range(0, len(lines) or 1, lines_per_page), 1):
        rows = [(720 - 14 * index, line) for index, line in enumerate(lines[start : start + lines_per_page])]
        margins = [(770, f"Tides, page {number}")] * (len(lines) > lines_per_page) + [(50, str(number))]
        stream = "".join(
            f"BT /F 10 Tf 72 {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"
            for y, text in rows and margins + rows
        ).encode()
        objects.append(b"<</Length %d>>stream\n%b\nendstream" % (len(stream), stream))
        page = b"/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(b"<<%b/Contents %d 0 R>>" % (page, len(objects)))
    pages = [b"%d 0 R" % number for number in range(5, len(objects) + 1, 2)]
    objects[1] = b"<</Type/Pages/Count %d/Kids[%b]>>" % (len(pages), b" ".join(pages))
    data, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate(objects, 1):
        offsets.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    table = b"xref\n0 %d\n0000000000 65535 f \n%b" % (len(objects) + 1, b"".join(offsets))
    trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(data))
    return bytes(data) + table + trailer


def wrap_paragraphs(paragraphs, width=70):
    return "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


def make_subtitles(paragraphs, header, decimal_mark):
    """Return cues of two lines, with a pause after each paragraph."""
    cues, seconds = [], 0
    for paragraph in paragraphs:
        lines = textwrap.wrap(paragraph, 40)
        for index in range(0, len(lines), 2):
            start, end = (
                f"{time // 3600:02}:{time // 60 % 60:02}:{time % 60:02}{decimal_mark}000"
                for time in (seconds, seconds + 2)
            )
            cues.append(f"{len(cues) + 1}\n{start} --> {end}\n" + "\n".join(lines[index : index + 2]))
            seconds += 2
        seconds += 10
    return header + "\n\n".join(cues) + "\n"


def make_gutenberg_text(paragraphs):
    return (
        "The Project Gutenberg eBook of Tides\n\nTitle: Tides\n\nAuthor: Zoë Hale\n\n"
        "*** START OF THE PROJECT GUTENBERG EBOOK TIDES ***\n\nProduced by volunteers\n\n"
        "[Illustration: A pier]\n\n"
        f"{wrap_paragraphs(paragraphs)}\n\n*** END OF THE PROJECT GUTENBERG EBOOK TIDES ***\n\nThe licence."
    )


def make_xliff_1(units, attributes=""):
    return (
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" {attributes}>'
        f'<file source-language="en" target-language="de"><body>{units}</body></file></xliff>'
    )


def make_xliff_2(units):
    namespace = "urn:oasis:names:tc:xliff:document:2.0"
    return f'<xliff version="2.0" xmlns="{namespace}" srcLang="en" trgLang="de"><file>{units}</file></xliff>'


def make_tmx(units):
    """Return a translation memory of `units`, each of which maps a language tag to segment markup."""
    variants = (
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        for unit in units
    )
    return f'<tmx><header srclang="EN"/><body>{"".join(f"<tu>{unit}</tu>" for unit in variants)}</body></tmx>'


def make_po(pairs):
    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
    quoted = ([json.dumps(text, ensure_ascii=False) for text in pair] for pair in pairs)
    return header + "".join(f"msgid {source}\nmsgstr {target}\n\n" for source, target in quoted)


def make_csv(pairs):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("English", "German"), *pairs])
    return buffer.getvalue()


def make_xlsx(pairs):
    import openpyxl

    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [("Source", "Target"), *pairs]:
        workbook.active.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def _wrap_pairs(template, pairs):
    return "".join(template % f"<source>{escape(a)}</source><target>{escape(b)}</target>" for a, b in pairs)


#: File name to a function of the paragraphs that returns the file's content.
DOCUMENT_WRITERS = {
    "wrapped.txt": wrap_paragraphs,
    "gutenberg.txt": make_gutenberg_text,
    "text.md": wrap_paragraphs,
    "text.html": lambda paragraphs: wrap_elements("p", paragraphs),
    "text.docx": lambda paragraphs: make_docx("".join(map(make_word_paragraph, paragraphs))),
    "text.pdf": lambda paragraphs: make_pdf(wrap_paragraphs(paragraphs).split("\n")),
    "text.epub": lambda paragraphs: make_epub(
        [wrap_elements("p", paragraphs[start : start + 50]) for start in range(0, len(paragraphs), 50)]
    ),
    "tei.xml": lambda paragraphs: make_tei(wrap_elements("p", paragraphs)),
    "text.srt": lambda paragraphs: make_subtitles(paragraphs, "", ","),
    "text.vtt": lambda paragraphs: make_subtitles(paragraphs, "WEBVTT\n\n", "."),
}
#: File name to a function of (English, German) pairs that returns the file's content.
BILINGUAL_WRITERS = {
    "version-1.xlf": lambda pairs: make_xliff_1(_wrap_pairs("<trans-unit>%s</trans-unit>", pairs)),
    "version-2.xlf": lambda pairs: make_xliff_2(_wrap_pairs("<unit><segment>%s</segment></unit>", pairs)),
    "memory.tmx": lambda pairs: make_tmx({"de": escape(b), "en": escape(a)} for a, b in pairs),
    "catalogue.po": make_po,
    "table.docx": lambda pairs: make_docx(make_word_table(pairs)),
    "table.xlsx": make_xlsx,
    "table.csv": make_csv,
}
