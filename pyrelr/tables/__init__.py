"""Tables in and out: from files, DataFrames and arrays to checked measurements, and to CSV."""
