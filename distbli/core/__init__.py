"""What every layer shares: words, languages, arrays and errors."""
