"""Scores Parquet shards on a Ray cluster, and writes Parquet shards."""

import argparse
import os
import sys

from repjudge import _core
from repjudge.cluster import RayScorer
from repjudge.errors import Error, UsageError
from repjudge.probe import Probe

_COLUMNS = ("question", "response", "reference", "context")
_BATCH_ROWS = 256


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m repjudge.ray_score", description=__doc__)
    parser.add_argument("input", nargs="+", help="Parquet files or folders that every node can read")
    parser.add_argument("-o", "--output", required=True, help="a new folder that every node can write")
    parser.add_argument("--probe", default=_core.default_probe, help="a built-in probe's name, or a file here")
    parser.add_argument("--address", help="the cluster (default: a running one, or else a new local one)")
    parser.add_argument("--workers", type=int, help="how many workers (default: as many as fit)")
    parser.add_argument("--threads", type=int, default=1, help="CPUs for each worker (default: 1)")
    parser.add_argument("--dtype", choices=["auto", "int8", "bf16", "f32"], default="auto")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda gives each worker a GPU")
    parser.add_argument("--turns", choices=["last", "all"], default="last")
    parser.add_argument("--backbone", help="the backbone's folder on the nodes, if it has moved")
    parser.add_argument("--prefix", default="", help="put this before the names of added columns")
    for column in _COLUMNS:
        parser.add_argument(f"--{column}", default="", metavar="COL", help="the column, if it has an unusual name")
    return parser.parse_args(words)


def _located(path: str) -> str:
    """Workers have working folders of their own."""
    return path if "://" in path else os.path.abspath(path)


def score_shards(options: argparse.Namespace) -> int:
    """Returns the command's exit code."""
    import pyarrow.dataset
    import pyarrow.fs
    import ray

    loading = {name: getattr(options, name) for name in ("dtype", "device", "threads", "turns", "backbone")}
    probe = Probe.load(options.probe, **loading)
    output = _located(options.output)
    files, folder = (
        pyarrow.fs.FileSystem.from_uri(output) if "://" in output else (pyarrow.fs.LocalFileSystem(), output)
    )
    # Ray adds to a folder, so a second run would double its rows.
    if files.get_file_info(pyarrow.fs.FileSelector(folder, allow_not_found=True)):
        raise UsageError(f"{options.output} is not empty. Name a new folder.")

    ray.init(address=options.address, ignore_reinit_error=True)
    rows = ray.data.read_parquet([_located(path) for path in options.input])
    expected = rows.count()
    if expected == 0:
        raise UsageError("the input holds no rows.")
    rows.map_batches(
        RayScorer,
        fn_constructor_args=(probe,),
        fn_constructor_kwargs={name: getattr(options, name) for name in (*_COLUMNS, "prefix")},
        batch_format="pyarrow",
        batch_size=_BATCH_ROWS,
        compute=ray.data.ActorPoolStrategy(size=options.workers),
        num_cpus=options.threads,
        num_gpus=int(options.device == "cuda"),
    ).write_parquet(output)

    written = pyarrow.dataset.dataset(folder, filesystem=files)
    if (count := written.count_rows()) != expected:
        raise Error(f"{options.output} holds {count:,} rows, but the input has {expected:,}. Delete it and run again.")
    unscored = written.count_rows(filter=pyarrow.dataset.field(options.prefix + "error").is_valid())
    files.open_output_stream(f"{folder}/_SUCCESS").close()
    print(f"Scored {count - unscored:,} of {count:,} rows.", file=sys.stderr)
    return 3 if unscored else 0


def main(words: list[str] | None = None) -> int:
    try:
        return score_shards(parse_arguments(words))
    except ModuleNotFoundError as error:
        print(f"repjudge: {error}. Install Ray with `pip install 'ray[data]'`.", file=sys.stderr)
        return 1
    except Error as error:
        print(f"repjudge: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1


if __name__ == "__main__":
    sys.exit(main())
