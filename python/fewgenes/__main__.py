from fewgenes.cli import main

main()
