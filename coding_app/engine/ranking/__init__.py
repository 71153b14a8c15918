"""One calibrated probability for each code, from HSLDA, the word model, the wording and the chart's other codes."""
