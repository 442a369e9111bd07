// Prints what node-postgres makes of a server.
const { Client } = require("pg");

const [connectionString, everyType, byEveryKey, byBorough] = process.argv.slice(2);

async function main() {
  const client = new Client({ connectionString });
  await client.connect();
  const rows = async (text, values, name) => (await client.query({ text, values, name, rowMode: "array" })).rows;

  await rows("SELECT wrong FROM hours WHERE borough = $1", ["Bronx"]).catch((e) => console.log(e.code, e.position));
  await client.query("BEGIN ISOLATION LEVEL REPEATABLE READ");
  const things = await rows(everyType);
  console.log(JSON.stringify(things));
  console.log("matched", (await rows(byEveryKey, things[0].slice(0, 15)))[0][0]);
  for (const name of [undefined, "boroughs", "boroughs"]) {
    console.log(await rows(byBorough, [new Date("2024-01-17T05:00Z"), new Date("2024-03-01"), ["Bronx", "Queens"]], name));
  }
  await client.query("COMMIT");
  await client.end();
}

main();
