"""What every layer uses: errors, limits, cases and judgements, totals, statistics, the report and blocks."""
