"""A real memory, the sample's English and French, into which faults have been put."""

import gzip
import random
import re
from importlib.resources import files
from itertools import combinations

import pytest
import simplemma

import distbli

# A term, its usual translation, a rival that is planted, and a rejected one that is planted.
PLANTED = [
    line.split(",")
    for line in """\
pandemic,pandémie,fléau,peste
disease,maladie,pathologie,affection
outbreak,épidémie,flambée,éruption
infection,infection,contamination,contagion
symptoms,symptômes,signes,indices
patients,patients,malades,clients
vaccine,vaccin,sérum,inoculum
closure,fermeture,clôture,cessation
respiratory,respiratoire,ventilatoire,pulmonaire
transmission,transmission,diffusion,émission
countries,pays,nations,contrées
quarantine,quarantaine,isolement,réclusion
mask,masque,cagoule,voile
surveillance,surveillance,veille,espionnage
pneumonia,pneumonie,pneumopathie,fluxion
soap,savon,détergent,lessive
fever,fièvre,pyrexie,température
antibody,anticorps,immunoglobuline,antidote
influenza,grippe,influenza,rhume
distancing,distanciation,éloignement,écartement
health,santé,salubrité,forme
cough,toux,quinte,toussotement
sample,échantillon,spécimen,exemplaire
risk,risque,danger,péril
mortality,mortalité,létalité,hécatombe
genome,génome,patrimoine,caryotype
protein,protéine,protide,albumine
deaths,décès,trépas,disparitions
diarrhea,diarrhée,colique,dysenterie
chest,poitrine,thorax,coffre
laboratory,laboratoire,officine,atelier
treatment,traitement,cure,remède
data,données,informations,datas
emergency,urgence,crise,émergence
drug,médicament,produit,drogue
receptor,récepteur,capteur,receveur
hospital,hôpital,clinique,hospice
children,enfants,mineurs,gamins
government,gouvernement,exécutif,régime
water,eau,liquide,flotte
study,étude,enquête,bureau
chest pain,douleur dans la poitrine,précordialgie,peine de coffre
hand washing,lavage des mains,ablutions,lessivage manuel
confirmed cases,cas confirmés,cas avérés,caisses confirmées
clinical trial,essai clinique,étude clinique,procès clinique
immune response,réponse immunitaire,réaction immunitaire,réplique immune
incubation period,période d’incubation,temps de latence,époque de couvaison
hand hygiene,hygiène des mains,propreté des mains,salubrité manuelle
infectious disease,maladie infectieuse,pathologie transmissible,mal infectieux
travel restrictions,restrictions de voyage,limitations de circulation,interdits de trajet
""".splitlines()
]


def whole(words):
    return re.compile(rf"(?<![\w-]){words}(?![\w-])", re.IGNORECASE)


@pytest.fixture(scope="module")
def memory(without_ray, tmp_path_factory):
    """The run, and the line in which each rejected term stands.

    A rival takes a tenth of its term's lines, and at least two.
    """
    folder, rng = tmp_path_factory.mktemp("planted"), random.Random(0)
    english, french = (
        gzip.decompress((files("distbli") / f"sample/text/{name}.txt.gz").read_bytes())
        .decode()
        .split("\n")
        for name in ("en", "fr")
    )
    changed, rejected_lines = set(), {}
    for term, usual, rival, rejected in reversed(PLANTED):  # phrases before their words
        lines = [
            line
            for line in range(len(english))
            if line not in changed
            and len(whole(term).findall(english[line])) == 1
            and len(whole(usual).findall(french[line])) == 1
        ]
        first, *others = rng.sample(lines, 1 + max(2, len(lines) // 10))
        for line, planted in {first: rejected, **dict.fromkeys(others, rival)}.items():
            french[line] = whole(usual).sub(planted, french[line])
            changed.add(line)
        rejected_lines[term] = first + 1
    (folder / "text").mkdir()
    for name, lines in (("en", english), ("fr", french)):
        (folder / f"text/{name}.txt").write_text("\n".join(lines), "utf-8")
    settings = f"data.text={folder}/text", "pairs=[en-fr]", "dictionary.max_words=10"
    without_ray("run", *settings, "method=parallel", f"out={folder}/out")
    return distbli.open_run(folder / "out"), rejected_lines


def lemmas(text):
    return [simplemma.lemmatize(word, "fr").lower() for word in re.findall(r"\w{3,}", text)]


def test_planted_rivals_are_listed_and_inflections_are_not(memory):
    run, _ = memory
    sheet = run.term_sheet([term for term, *_ in PLANTED], ["en-fr"])
    listed = [
        [variant.rpartition(" (")[0] for variant in cell.split("; ")]
        for cell in sheet["fr_variants"].to_pylist()
    ]
    missed = [
        (rival, variants)
        for (_, _, rival, _), variants in zip(PLANTED, listed, strict=True)
        if lemmas(rival) not in map(lemmas, variants)
    ]
    rivals = sum(len(variants) - 1 for variants in listed)
    inflections = [
        pair
        for variants in listed
        for pair in combinations(variants, 2)
        if lemmas(pair[0]) == lemmas(pair[1])
    ]
    print(f"missed {missed}; {rivals} rivals, of which inflections: {inflections}")
    assert len(PLANTED) == 50 and len(missed) <= 5
    assert len(inflections) <= rivals / 5


def test_planted_rejected_terms_are_listed_with_their_lines(memory, tmp_path):
    run, rejected_lines = memory
    rows = (f"{term},{usual},approved,{rejected}\n" for term, usual, _, rejected in PLANTED)
    (tmp_path / "g.csv").write_text("en,fr,fr_status,fr_rejected\n" + "".join(rows), "utf-8")
    problems = run.check_text(["en-fr"], glossary=tmp_path / "g.csv").to_pylist()
    uses = {(p["term"], p["line"]) for p in problems if p["problem"] == "uses a rejected term"}
    planted = set(rejected_lines.items())
    print(f"missed {planted - uses}; besides {uses - planted}; {len(problems)} problems")
    assert len(planted & uses) >= 45
    assert len(uses - planted) <= 15  # the translators did use some of these words
    lacking = [p["translation"] for p in problems if p["problem"] == "lacks the approved term"]
    assert sum(any(rival in text for text in lacking) for _, _, rival, _ in PLANTED) >= 45
