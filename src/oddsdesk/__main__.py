from oddsdesk.cli.main import main

main()
