"""The source for Aozora Bunko (青空文庫), a library of Japanese public-domain works."""
