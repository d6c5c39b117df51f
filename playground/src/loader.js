// The page's one inline script. It unpacks the modules and starts the first, since a file: page cannot import files.

async function start() {
  const packed = atob(document.getElementById("modules")?.textContent ?? "");
  const bytes = new Uint8Array(packed.length).map((_, at) => packed.charCodeAt(at));
  /** @type {Record<string, string>} */
  const modules = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const urls = Object.entries(modules).map(([path, source]) => [
    path,
    URL.createObjectURL(new Blob([source], { type: "text/javascript" })),
  ]);

  /** @param {Partial<HTMLScriptElement>} fields */
  const addScript = (fields) => document.head.appendChild(Object.assign(document.createElement("script"), fields));
  addScript({ type: "importmap", text: JSON.stringify({ imports: Object.fromEntries(urls) }) });
  addScript({ type: "module", src: urls[0][1] });
}

/** @param {string} reason */
function showFault(reason) {
  const notice = document.getElementById("notice");
  if (notice) notice.textContent = `The playground stopped. It needs WebAssembly SIMD and ES2024. ${reason}`;
}

addEventListener("error", (event) => showFault(event.message));
start().catch((error) => showFault(String(error)));
