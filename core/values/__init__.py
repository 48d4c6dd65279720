"""What a text means as a number, date or time, for tables and for replay. Libraries are imported when first needed."""
