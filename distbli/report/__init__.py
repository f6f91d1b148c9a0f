"""Parquet to terminal tables, plots and HTML."""
