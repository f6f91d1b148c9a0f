"""Map parallel documents and their terms by latent semantic analysis, and query them.

Settings are Hydra overrides. Running again with the same out resumes, so new queries are quick.
`distbli report OUT` draws the maps. For a dictionary, use `distbli run method=parallel`.

  data.text=DIR           a folder <lang>/ of documents for each language; partners share a name
  data.max_documents=30   the first pairs in name order              (default: all)
  data.translations=DIR   <src>-<tgt>.txt, for the terms' symmetry   (default: learn them)
  pairs=[fr-en,...]       * stands for every language                (default: [*-*])
  queries=[term,...]      terms of either language to rank the documents by
  axes=[1,2]              the dimensions that the maps show
  out=DIR                 a folder or URI                            (default: runs/lsa)
"""

import argparse
import sys

from distbli.cli.run import add_config_arguments

EXAMPLES = """\
distbli lsa data.text=DIR 'pairs=[fr-en]' out=OUT
distbli lsa data.text=DIR 'pairs=[fr-en]' 'queries=[fisheries,pêches]' 'axes=[3,2]' out=OUT
"""
add_arguments = add_config_arguments


def _with_quoted_terms(override: str) -> str:
    """Hydra's grammar refuses bare accents and apostrophes, and reads 1997 as a number."""
    from distbli.config.sweep import as_override

    key, _, value = override.partition("=")
    terms = [term.strip() for term in value.removeprefix("[").removesuffix("]").split(",")]
    if key.lstrip("+") != "queries" or any(term.startswith(("'", '"')) for term in terms):
        return override
    return f"queries={as_override(list(filter(None, terms)))}"


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.config.compose import as_yaml, compose_sweep
    from distbli.pipeline.text_configs import DocumentsConfig

    overrides = list(map(_with_quoted_terms, args.overrides))
    configs = compose_sweep(DocumentsConfig, overrides, args.config_dir, "lsa")
    if args.show_config:
        print(as_yaml(configs), end="")
        return 0
    from rich.console import Console

    from distbli.pipeline.document_analysis import analyse_all
    from distbli.report.document_grids import print_analyses
    from distbli.store.folder import RunFolder

    with Console(stderr=True).status("analysing"):
        studies = analyse_all(configs)
    done = [study for study in studies if study.error is None]
    print_analyses(RunFolder(configs[0].out), [study.piece for study in done])
    errors = [f"{study.piece.pair}: {study.error}" for study in studies if study.error]
    warnings = [warning for study in studies for warning in study.warnings]
    for study in done:
        for query, reason in study.unknown_queries.items():
            # With several pairs, a term of one language cannot be in them all.
            nowhere = all(query in other.unknown_queries for other in done)
            (errors if nowhere else warnings).append(f"{study.piece.pair}: {reason}")
    for kind, messages in (("warning", warnings), ("distbli: error", errors)):
        for message in dict.fromkeys(messages):
            print(f"{kind}: {message}", file=sys.stderr)
    return int(bool(errors))
