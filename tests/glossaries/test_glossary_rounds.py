"""Reviewers edit a sheet at random, and it is regenerated, round after round."""

import csv
import random
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill

import distbli

TERMS = ["price", "order", "store", "house", "water", "red house", "Zalando", "customer", "book"]
NEW_TERMS = ["city", "night", "money", "school", "friend", "war", "door", "king", "fire"]
TEXTS = ["tarif", "Größe M", "a; b", 'say "hi"', "two\nlines", "007", "a,b", "<b>&"]
LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Sheet:
    """A file as rows of cells. A cell is a dict of its value, and any colour, comment or link."""

    def __init__(self, file, separator):
        self.file, self.separator = file, separator
        if file.suffix == ".xlsx":
            rows = openpyxl.load_workbook(file).active.rows
            self.rows = [[self._described(cell) for cell in row] for row in rows]
        else:
            with file.open(encoding="utf-8-sig", newline="") as stream:
                rows = csv.reader(stream, delimiter=separator)
                self.rows = [[{"value": text or None} for text in row] for row in rows]
        self.top = next(at for at, row in enumerate(self.rows) if row[0]["value"] == "en")

    @staticmethod
    def _described(cell):
        looks = {
            "colour": cell.fill.fill_type and cell.fill.fgColor.rgb,
            "comment": cell.comment and cell.comment.text,
            "link": cell.hyperlink and cell.hyperlink.target,
        }
        return {"value": cell.value} | {name: look for name, look in looks.items() if look}

    @property
    def names(self):
        return [cell["value"] for cell in self.rows[self.top]]

    @property
    def terms(self):
        return [row[0]["value"] for row in self.rows[self.top + 1 :]]

    def cell(self, term, name):
        if name not in self.names:
            self.rows[self.top].append({"value": name})
        row = self.rows[self.top + 1 + self.terms.index(term)]
        row += [{"value": None} for _ in self.names[len(row) :]]
        return row[self.names.index(name)]

    def save(self, separator):
        if self.file.suffix != ".xlsx":
            with self.file.open("w", encoding="utf-8-sig", newline="") as stream:
                rows = ([cell["value"] for cell in row] for row in self.rows)
                csv.writer(stream, delimiter=separator).writerows(rows)
            return
        book = openpyxl.Workbook()
        for number, row in enumerate(self.rows, 1):
            for column, cell in enumerate(row, 1):
                made = book.active.cell(number, column, cell["value"])
                if "colour" in cell:
                    made.fill = PatternFill("solid", fgColor=cell["colour"])
                if "comment" in cell:
                    made.comment = Comment(cell["comment"], "Reviewer")
                if "link" in cell:
                    made.hyperlink = cell["link"]
        book.save(self.file)


class Reviewer:
    """Edits at random, and remembers what they wrote, approved and rejected."""

    def __init__(self, seed):
        self.random, self.new_terms = random.Random(seed), iter(NEW_TERMS)
        self.written, self.rejected = {}, set()

    def write(self, sheet, term, name, **what):
        sheet.cell(term, name).update(what)
        self.written.setdefault((term, name), {}).update(what)

    def edit(self, sheet, languages):
        pick = self.random.choice
        term, language = pick(sheet.terms), pick(languages)
        status, word = f"{language}_status", sheet.cell(term, language)["value"]
        is_open = not sheet.cell(term, status)["value"]
        action = pick(["approve", "reject", "correct", "draft", "blank", "note", "look", "layout"])
        if action == "approve" and word and is_open:
            self.write(sheet, term, language, value=word)
            self.write(sheet, term, status, value="approved")
        elif action == "reject" and word and is_open:
            sheet.cell(term, status)["value"] = "rejected"
            self.written.get((term, language), {}).pop("value", None)
            self.rejected.add((term, language, word))
        elif action in ("correct", "draft") and is_open:
            text = f"{pick(TEXTS)} {self.random.randrange(10**6)}"
            self.write(sheet, term, language, value=text)
            if action == "correct":
                self.write(sheet, term, status, value="approved")
        elif action == "blank" and is_open and sheet.cell(term, f"{language}_suggested")["value"]:
            self.write(sheet, term, language, value=None)
        elif action == "note":
            part = pick(["alternatives", "origin", "confidence"])
            name = pick(["Comment", "Owner", f"{language}_{part}"])
            self.write(sheet, term, name, value=pick(["ask Legal", "=LEN(A2)", "tarif?", "a; b"]))
        elif action == "look" and sheet.file.suffix == ".xlsx":
            look = pick([{"colour": "FF00FF00"}, {"comment": "Sure?"}, {"link": "terms.html"}])
            self.write(sheet, term, "en" if "link" in look else pick(sheet.names), **look)
        elif action == "layout":
            self.rearrange(sheet)

    def rearrange(self, sheet):
        action, body = self.random.choice(["sort", "add", "title"]), sheet.rows[sheet.top + 1 :]
        if action == "sort":
            sheet.rows[sheet.top + 1 :] = self.random.sample(body, len(body))
        elif action == "add" and (term := next(self.new_terms, None)):
            sheet.rows.insert(sheet.top + 1 + self.random.randrange(len(body)), [{"value": term}])
        elif not sheet.top:
            sheet.rows.insert(0, [{"value": "Terms of the shop"}])
            sheet.top = 1

    def approved(self):
        return {
            (term, name.removesuffix("_status"), self.written[term, name[:2]]["value"])
            for (term, name), what in self.written.items()
            if what.get("value") == "approved"
        }


def marked(file, status):
    found = set()
    for entry in ElementTree.parse(file).iter("termEntry"):
        term, *others = ((terms.get(LANG), tig) for terms in entry for tig in terms)
        for language, group in others:
            assert group.findtext("termNote"), "a term that nobody has judged"
            if group.findtext("termNote").startswith(status):
                found.add((term[1][0].text, language, group[0].text))
    return found


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("suffix", "separator"), [("xlsx", None), ("csv", ";"), ("tsv", "\t")])
def test_no_edit_is_lost_and_no_approval_invented(job, tmp_path, suffix, separator, seed):
    run, file = distbli.open_run(job.out), Path(tmp_path, f"sheet.{suffix}")
    reviewer, languages = Reviewer(f"{suffix}{seed}"), ["fr", "es"]
    run.export_term_sheet(file, TERMS[:-1], ["en-fr", "en-es"])
    sheet = Sheet(file, "," if suffix == "csv" else separator)
    for asked in (["fr"], ["fr", "es", "it"], ["it", "es", "fr"]):
        for _ in range(25):
            reviewer.edit(sheet, languages)
        sheet.save(separator)
        run.export_term_sheet(file, TERMS, [f"en-{name}" for name in asked], glossary=file)
        before, sheet = sheet, Sheet(file, separator)
        languages = sorted({*languages, *asked})

        assert sheet.terms[: len(before.terms)] == before.terms and set(TERMS) <= set(sheet.terms)
        assert sheet.names[: len(before.names)] == before.names and sheet.top == before.top
        for (term, name), what in reviewer.written.items():
            assert what.items() <= sheet.cell(term, name).items(), (term, name)
        assert reviewer.approved() == {
            (term, language, sheet.cell(term, language)["value"])
            for term in sheet.terms
            for language in languages
            if sheet.cell(term, f"{language}_status")["value"] == "approved"
        }
        for term, language, word in reviewer.rejected:
            assert language not in asked or sheet.cell(term, language)["value"] != word
    run.export_term_sheet(tmp_path / "a.tbx", file, ["en-*"], glossary=file)
    assert marked(tmp_path / "a.tbx", "preferred") == reviewer.approved() != set()
    assert marked(tmp_path / "a.tbx", "deprecated") == reviewer.rejected
