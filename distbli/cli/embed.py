"""Train subword skip-gram vectors from raw text, for `distbli run data.vectors=`.

Settings are Hydra overrides. Running again with the same out resumes. Needs distbli[text].

  data.text=DIR             <lang>.txt, or a folder <lang>/ of documents; plain or gzip
  out=DIR                   where <lang>.vec is written     (default: runs/vectors)
  languages=[fr,en]         (default: all that are found)
  embed.dimensions=100      also epochs, window, min_count and more: see --show-config
  tokens.pretokenised=true  split at white space only
  threads=1                 for each language; more are faster, and no longer reproducible
  ray.address=auto          join a cluster                  (default: this machine's cores)
"""

import argparse
import sys

from distbli.cli.run import add_config_arguments
from distbli.core.errors import ConfigError

EXAMPLES = """\
distbli embed data.text=DIR out=VECTORS
distbli embed data.text=DIR 'languages=[sw]' embed.epochs=5 threads=8 out=VECTORS
"""
add_arguments = add_config_arguments


def main(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    from distbli.cli.progress import TrainingProgress
    from distbli.config.compose import as_yaml, compose_sweep
    from distbli.formats.locations import public
    from distbli.pipeline.embedding import embed_all
    from distbli.pipeline.text_configs import EmbedConfig

    config, *others = compose_sweep(EmbedConfig, args.overrides, args.config_dir, "embed")
    if others:
        raise ConfigError("embed cannot sweep, as out holds one file for each language")
    if args.show_config:
        print(as_yaml([config]), end="")
        return 0
    with TrainingProgress() as display:
        results = embed_all(config, display)
    for result in results:
        if trained := result.trained:
            print(
                f"{result.language}: {trained.words:,} words from {trained.tokens:,} tokens, "
                f"trained in {trained.seconds:.0f} s: {public(result.file)}"
            )
        else:
            print(f"distbli: error: {result.error}", file=sys.stderr)
    return int(any(result.error for result in results))
