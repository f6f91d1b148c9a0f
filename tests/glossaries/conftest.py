"""The manual's whole job, done once on the sample, and readers that are not ours."""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "glossaries.md").read_text("utf-8")
QUICK = ("method.contrastive=false", "method.rounds=[1000]", "data.max_words=2000")


def read_sheet(file):
    names, *rows = openpyxl.load_workbook(file, data_only=True).active.values
    return [dict(zip(names, row, strict=True)) for row in rows]


def edit_sheet(file, changes):
    """Type `{(term, column): value}` into a workbook. A new column goes at the end."""
    book = openpyxl.load_workbook(file)
    sheet = book.active
    for (term, name), value in changes.items():
        names = [cell.value for cell in sheet[1]]
        column = names.index(name) + 1 if name in names else len(names) + 1
        sheet.cell(1, column, name)
        cell = sheet.cell([cell.value for cell in sheet["A"]].index(term) + 1, column)
        cell.value = value
        cell.data_type = "s" if value else "n"  # as a column that is formatted as text has it
    book.save(file)


@pytest.fixture(scope="session")
def excel():
    return SimpleNamespace(read=read_sheet, edit=edit_sheet)


@pytest.fixture(scope="session")
def job(without_ray, tmp_path_factory):
    """Every command of the page, with a review after the first block."""
    folder = tmp_path_factory.mktemp("job")

    def follow(block):
        for line in block.splitlines():
            if line.startswith("distbli"):
                arguments = shlex.split(line)[1:]
                without_ray(*arguments, *QUICK * (arguments[0] == "run"))
            else:
                subprocess.run(line, shell=True, check=True)

    first, *others = re.findall(r"```sh\n(.*?)```", PAGE.partition("\n## Term sheets")[0], re.S)
    with chdir(folder):
        follow(first)
        before = {row["en"]: row for row in read_sheet("sheet.xlsx")}
        approved = {
            ("price", "fr"): before["price"]["fr"],
            ("order", "fr"): "Bon de commande",
            ("order", "es"): "pedido, encargo",
            ("gift card", "fr"): "carte cadeau & bon",
            ("gift card", "es"): "tarjeta => regalo",
            ("delivery", "es"): "=1+1",
            ("Apple", "fr"): "Apple",
            ("Zalando", "es"): "Zalando",
        }
        rejected = {("store", name): before["store"][name] for name in ("es", "fr")}
        changes = approved | {("order", "Comment"): "as on the invoice"}
        for status, cells in (("approved", approved), ("rejected", rejected)):
            changes |= {(term, f"{name}_status"): status for term, name in cells}
        edit_sheet("sheet.xlsx", changes)
        for block in others:
            follow(block)
    return SimpleNamespace(
        folder=folder,
        out=folder / "runs/shop",
        before=before,
        approved=approved,
        rejected=rejected,
        python=re.findall(r"```python\n(.*?)```", PAGE, re.S)[0],
    )


@pytest.fixture
def shop(job, without_ray, tmp_path, monkeypatch):
    """shop("translate en-fr ...") runs a command on the job's run, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, check=True):
        command, *arguments = shlex.split(line)
        return without_ray(command, job.out, *arguments, check=check)

    return run


@pytest.fixture(scope="session")
def lucene():
    """lucene(file): for each word of a synonyms file, the words that Lucene's parser maps it to."""
    jars = [
        str(jar)
        for name in ("core", "analyzers-common")
        for jar in Path("/usr/share/java").glob(f"lucene-{name}-8*.jar")
    ]
    if len(jars) < 2 or not shutil.which("javac"):
        pytest.skip("needs a JDK and Debian's liblucene8-java")

    def parse(file):
        program = Path(__file__).with_name("ReadSynonyms.java")
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", os.pathsep.join(jars), program, file]
        found = {}
        for line in subprocess.check_output(command, encoding="utf-8").splitlines():
            word, other = line.split("\t")
            found.setdefault(word, set()).add(other)
        return found

    return parse
