"""What tools/bench runs, and the engines that it compares with."""
