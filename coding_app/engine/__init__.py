"""From text to suggestions. No Django. Importing this package loads neither numba nor nltk."""
