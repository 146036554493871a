x-oddsdesk: &oddsdesk
  build: .
  environment:
    ODDSDESK_DATABASE_URL: postgresql://oddsdesk@database/oddsdesk
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    ODDSDESK_ODDS_API_KEY: ${ODDSDESK_ODDS_API_KEY:-}
    ODDSDESK_PUBLIC_URL: ${ODDSDESK_PUBLIC_URL:-}
  volumes: ["home:/data"]
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 20s

services:
  desk:
    <<: *oddsdesk
    ports: ["127.0.0.1:8001:8001"]

  recorder:
    <<: *oddsdesk
    command: ["record", "--sport", "${SPORT:-NFL}"]
    healthcheck:
      disable: true
    profiles: [record]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: oddsdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "oddsdesk"]
      interval: 5s
    restart: unless-stopped

volumes:
  home:
  database:
