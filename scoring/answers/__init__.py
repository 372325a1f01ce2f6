"""Answer keys: any table of right answers, judged as labels, choices, numbers, texts or values."""
