startCommand:
  type: stdio
  configSchema:
    type: object
    properties:
      oddsApiKey:
        type: string
        format: password
        description: For live sportsbook odds. Kalshi and Polymarket need no key.
  commandFunction: |-
    (config) => ({
      command: "oddsdesk",
      args: ["serve"],
      env: { ODDSDESK_ODDS_API_KEY: config.oddsApiKey || "" },
    })
