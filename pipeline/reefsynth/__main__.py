from reefsynth.cli.main import main

main()
