"""What an evaluation leaves behind: its figures, tables, files and plots."""
