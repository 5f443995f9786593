"""The `torchdataxx` command."""


def main() -> None:
    from torchdataxx.cli.app import app

    app(prog_name="torchdataxx")
