from lumi_actors.cli.main import main

main()
