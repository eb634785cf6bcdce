# Kith and its Postgres. The three secrets come from the environment, or from a file `.env`:
#
#   for name in POSTGRES_PASSWORD KITH_API_KEY KITH_ADMIN_KEY; do
#     echo "$name=$(openssl rand -hex 24)"
#   done > .env
#   docker compose up --build --scale kith=2
services:
  kith:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    environment:
      DATABASE_URL: postgres://kith@postgres/kith
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      KITH_API_KEY: ${KITH_API_KEY:?set KITH_API_KEY to 16 characters or more}
      KITH_ADMIN_KEY: ${KITH_ADMIN_KEY:?set KITH_ADMIN_KEY to 16 characters or more}
    ports:
      # Each replica takes one port of the range; `docker compose ps` shows which.
      - ${KITH_PORTS:-127.0.0.1:8080-8089}:8080
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 256mb
    # Room for bulk loads, and a log that doesn't quote users' ids.
    command: >-
      postgres -c shared_buffers=256MB -c max_wal_size=2GB -c max_connections=200
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: kith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kith]
      interval: 2s
      start_period: 5m

volumes:
  postgres:
