"""The commands: their options, and what they print."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from torchdataxx._cores import core_count
from torchdataxx.cli import display, histogram, inspection, packing, verification
from torchdataxx.cli.clips import Settings
from torchdataxx.cli.cluster import on_ray
from torchdataxx.cli.formats import read_corpus, read_speakers
from torchdataxx.cli.workers import on_threads
from torchdataxx.corpora._layouts import Format, guess_format

app = typer.Typer(
    help="Look into speech corpora, and pack them into shards.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)

CorpusPath = Annotated[Path, typer.Argument(metavar="CORPUS", help="The corpus's folder or manifest.")]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help=f"One of {', '.join(Format)}. By default it is told from the files' names.",
    ),
]
RootOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Where relative paths start, if not at the manifest's folder.")
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES", help="A list's cells, as in `path,text,speaker`, or a table's columns: `text=words`."
    ),
]
ThreadsOption = Annotated[int | None, typer.Option(metavar="N", min=1, help="Threads to use, if not one a core.")]


def _plausible_rate(rate: int | None) -> int | None:
    if rate is not None and not 4_000 <= rate <= 768_000:
        raise typer.BadParameter(f"the unit is Hz, as in 16000 or 22050, and {rate} is not between 4000 and 768000")
    return rate


def _verified(path: str, threads: int | None) -> tuple[int, dict[str, str]]:
    """The number of shards, and what is wrong with each bad one."""
    shards = verification.shards_at(path)
    with display.progress("Verifying", len(shards)) as advance:
        return len(shards), verification.verify(shards, threads or core_count(), advance)


@app.command()
def inspect(
    path: CorpusPath,
    layout: FormatOption = None,
    root: RootOption = None,
    columns: ColumnsOption = None,
    quick: Annotated[bool, typer.Option("--quick", help="Read only headers, which misses damage further in.")] = False,
    png: Annotated[Path | None, typer.Option("--histogram", metavar="PNG", help="Save the histogram too.")] = None,
    threads: ThreadsOption = None,
) -> None:
    """Show a corpus's hours, speakers, sample rates, durations and bad files.

    Every clip is decoded and compared with its listed duration, and shards with their checksums. The exit status is 1
    if any is bad.
    """
    with display.plain_errors():
        if png:
            histogram.require_matplotlib()
        layout = layout or guess_format(path)
        corpus = read_corpus(path, layout, root, columns)
        with display.progress("Reading", len(corpus)) as advance:
            survey = inspection.survey(corpus, not quick, threads or core_count(), advance)
        bad_shards = _verified(str(path), threads)[1] if layout is Format.shards and not quick else {}
        display.facts({"Corpus": f"{path} ({layout.value})", **survey.facts()})
        if survey.durations:
            display.console.print(histogram.as_table(survey.durations))
        display.doubts(survey.doubtful)
        display.faults("bad file", survey.bad)
        display.faults("bad shard", bad_shards)
        if png and survey.durations:
            histogram.save_png(survey.durations, path.absolute().name, png)
    raise typer.Exit(1 if survey.bad or bad_shards else 0)


@app.command()
def pack(
    path: CorpusPath,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder for the shards.")],
    layout: FormatOption = None,
    root: RootOption = None,
    columns: ColumnsOption = None,
    sample_rate: Annotated[
        int | None, typer.Option(metavar="HZ", callback=_plausible_rate, help="Resample to this rate.")
    ] = None,
    mono: Annotated[bool, typer.Option("--mono", help="Keep only the channels' mean.")] = False,
    pcm16: Annotated[bool, typer.Option("--pcm16", help="Round 24-bit, 32-bit and float clips to 16 bits.")] = False,
    phonemize: Annotated[bool, typer.Option("--phonemize", help="Add the field `ipa`, made from `text`.")] = False,
    language: Annotated[
        str | None, typer.Option(metavar="VOICE", help="Phonemize with this espeak-ng voice, and not en-us.")
    ] = None,
    speakers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add `speaker_id`, from this list with one name a line.")
    ] = None,
    shard_minutes: Annotated[float, typer.Option(metavar="N", min=0.001, help="The audio in an average shard.")] = 60,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides which clips share a shard.")] = 0,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Finish without the clips that can't be read.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace another finished set in OUT.")] = False,
    threads: ThreadsOption = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Pack on this Ray cluster; `local` starts one here.")
    ] = None,
) -> None:
    """Decode a corpus once, and store it as shuffled shards.

    If it is interrupted, the same command goes on from the shards that are done. The set loads only once it is whole.
    """
    with display.plain_errors():
        layout = layout or guess_format(path)
        if layout is Format.shards:
            raise ValueError(f"'{path}' is packed already; pack the corpus that it came from")
        settings = Settings(sample_rate, mono, pcm16, language or ("en-us" if phonemize else None))
        corpus = read_corpus(path, layout, root, columns, skip_bad)
        if speakers:
            corpus = corpus.number_speakers(read_speakers(speakers))
        plan = packing.Plan(corpus, settings, shard_minutes, seed, out.absolute())
        with plan.claim_folder(overwrite):
            with display.progress("Packing", len(plan.corpus)) as advance:
                run = on_ray(plan.jobs(), ray, advance) if ray else on_threads(plan.jobs(), threads, advance)
                outcomes = list(run)
            bad = {key: cause for outcome in outcomes for key, cause in outcome.bad.items()}
            display.faults("bad file", bad)
            if bad and not skip_bad:
                raise ValueError("the set is not finished. Mend those files or add --skip-bad, and run this again")
            index = plan.finish(outcomes)
        stored = sum((outcome.encodings for outcome in outcomes), Counter[str]())
        kept = sum(outcome.was_done for outcome in outcomes)
        display.facts(
            {
                "Packed": f"{path} ({layout.value}) into {out}",
                "Clips": f"{sum(entry.n_items for entry in index.shards):,}",
                "Shards": f"{len(index.shards):,}" + (f", of which {kept:,} were done already" if kept else ""),
                "Size": display.size(sum(entry.n_bytes for entry in index.shards)),
                "Written as": display.tally(stored),
            }
        )


@app.command()
def verify(
    path: Annotated[str, typer.Argument(metavar="SHARDS", help="A shard or a folder of shards, or the URL of either.")],
    threads: ThreadsOption = None,
) -> None:
    """Read shards in full, and compare them with their checksums.

    The exit status is 1 if any is damaged or missing, or if the set is not finished.
    """
    with display.plain_errors():
        n_shards, bad = _verified(path, threads)
        display.faults("bad shard", bad)
        display.facts({"Verified": f"{n_shards - len(bad):,} of {display.count(n_shards, 'shard')} intact"})
    raise typer.Exit(1 if bad else 0)
