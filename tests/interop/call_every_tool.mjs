// Usage: node call_every_tool.mjs legacy|modern ARGUMENTS_JSON COMMAND...
// Calls each tool with those of the arguments that it takes, and again with a wrong one.
const [era, usual, command, ...args] = process.argv.slice(2);
const [clientModule, stdioModule] =
  era === "legacy"
    ? ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"]
    : ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"];
const { Client } = await import(clientModule);
const { StdioClientTransport } = await import(stdioModule);

const options = era === "legacy" ? {} : { versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "interop", version: "0" }, options);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const results = {};
for (const { name, inputSchema } of (await client.listTools()).tools) {
  const taken = Object.entries(JSON.parse(usual)).filter(([key]) => key in inputSchema.properties);
  results[name] = [
    await client.callTool({ name, arguments: Object.fromEntries(taken) }),
    await client.callTool({ name, arguments: { nonsense: 1 } }),
  ];
}
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion?.(), results }));
await client.close();
