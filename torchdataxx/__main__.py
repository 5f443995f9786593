from torchdataxx.cli import main

main()
