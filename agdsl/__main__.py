from agdsl.cli import main

main(prog_name="agdsl")
