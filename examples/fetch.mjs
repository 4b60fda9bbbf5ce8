// The memory from JavaScript or TypeScript. Start `ocrmem serve`, and pass the URL that it prints:
//   node examples/fetch.mjs URL
const url = process.argv[2];

/** @type {(operation: string, fields: object) => Promise<any>} */
async function memory(operation, fields) {
  const response = await fetch(`${url}/memory/${operation}`, {
    method: "POST",
    body: JSON.stringify(fields),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error.message);
  return result;
}

await memory("add_all", {
  steps: [
    { id: "1", episode: "monday", role: "user", text: "Deploy the billing service." },
    { id: "2", episode: "monday", role: "tool", text: "deploy failed: disk full on db-3" },
  ],
});
const { text } = await memory("recall", { text: "Why did the deploy fail?", budget: 500 });
console.log(text);
