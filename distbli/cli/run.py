"""Align language pairs and write their dictionaries, scores and verdicts.

Settings are Hydra overrides; commas make a sweep. Running again with the same out resumes.

  data.vectors=DIR   <lang>.vec or another format      (default: the bundled sample)
  data.gold=DIR      <src>-<tgt>.txt, or {fr-en: FILE}; for scoring only
  data.seeds=DIR     the same, for method=supervised
  data.text=DIR      parallel text, or {fr: FILE, en: FILE}; for method=parallel or lsa
  pairs=[fr-en,...]  * stands for every language       (default: [*-*])
  method=NAME        auto, unsupervised, supervised, mixed, parallel, lsa,
                     aldarmaki2018, artetxe2017, riley2018
  method.encoder=M   also rank with a multilingual encoder, such as sentence-transformers/LaBSE
  experiment=NAME    pairs and a sweep from a YAML file
  out=DIR            a folder or URI                   (default: runs/default)
  ray.address=auto   join a cluster                    (default: this machine's cores)
"""

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distbli.pipeline.plan import Plan

EXAMPLES = """\
distbli run out=runs/demo
distbli run data.vectors=DIR 'pairs=[fr-en,de-en]' out=OUT
distbli run data.vectors=DIR data.gold=DIR 'pairs=[*-en]' method=unsupervised,auto seed=0,1 out=OUT
distbli run experiment=my-sweep.yaml ray.address=auto --dry-run
"""


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of every command that takes Hydra overrides."""
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument(
        "--config-dir", "-cd", metavar="DIR", help="a folder with your own method/ and experiment/"
    )
    parser.add_argument("--show-config", action="store_true", help="print every setting")
    parser.add_argument("-m", "--multirun", action="store_true", help=argparse.SUPPRESS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_config_arguments(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="check the files, and print the plan"
    )


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.cli.progress import ProgressDisplay
    from distbli.config.compose import as_yaml, compose_sweep
    from distbli.pipeline.cautions import cautions
    from distbli.pipeline.planning import make_plan
    from distbli.pipeline.run_config import Config
    from distbli.report.summary import print_summary

    configs = compose_sweep(Config, args.overrides, args.config_dir)
    if args.show_config:
        print(as_yaml(configs), end="")
        return 0
    plan = make_plan(configs)
    for caution in cautions(plan):
        print(f"warning: {caution}", file=sys.stderr)
    if args.dry_run:
        return _dry_run(plan)
    from distbli.pipeline.run import carry_out

    with ProgressDisplay(plan) as display:
        rows = carry_out(plan, display)
    print_summary(rows, plan.folder.name)
    return int(any(row["error"] is not None for row in rows))


def _dry_run(plan: "Plan") -> int:
    """Print how each file is read, and the plan. Returns 1 if a file would fail its pairs."""
    from distbli.cli.progress import print_plan
    from distbli.pipeline.checks import check_inputs

    found = check_inputs(plan, also_done=True)
    for line in dict.fromkeys(found.understood):
        print(line)
    for warning in dict.fromkeys(found.warnings):
        print(f"warning: {warning}", file=sys.stderr)
    for cause in dict.fromkeys(map(str, found.doomed.values())):
        print(f"error: {cause}; the pairs that need it would fail", file=sys.stderr)
    if found.bad_gold:
        raise found.bad_gold[2]
    print_plan(plan)
    return int(bool(found.doomed))
