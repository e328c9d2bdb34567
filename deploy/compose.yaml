# Paidup on PostgreSQL. Put the variables below in a file named .env beside this one.
name: paidup

services:
  paidup:
    build: ..
    restart: unless-stopped
    read_only: true
    # Requests in progress get 15 seconds to finish.
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - 127.0.0.1:8080:8080 # for a proxy that does TLS
    volumes:
      - ./paidup.toml:/etc/paidup/paidup.toml:ro
    environment:
      DATABASE_URL: postgres://paidup@postgres/paidup
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      PAIDUP_APP_KEY: ${PAIDUP_APP_KEY:?set it in .env}
      PAIDUP_ADMIN_KEY: ${PAIDUP_ADMIN_KEY:?set it in .env}
      POLAR_WEBHOOK_SECRET: ${POLAR_WEBHOOK_SECRET:?set it in .env}
      POLAR_ACCESS_TOKEN: ${POLAR_ACCESS_TOKEN:?set it in .env}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: paidup
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, paidup]
      interval: 5s

volumes:
  postgres:
