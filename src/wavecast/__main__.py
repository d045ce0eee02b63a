from wavecast.cli.app import main

main()
