"""What any program needs: diagnostics, limits, files and subprocesses."""
