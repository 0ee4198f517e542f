from benchpost.cli import main

main()
