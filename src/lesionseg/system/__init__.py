"""The machine and the outside world: files, storage, secrets, devices and the terminal."""
