const list = document.getElementById("passages");
const rows = Array.from(list.children, (element) => ({
  element,
  text: Array.from(element.querySelectorAll("dd"), (cell) => cell.textContent).join("\n").toLowerCase(),
  segment: Number(element.dataset.segment),
}));
const [filter, order, search, pageSize, previous, next, statusLine] =
  ["filter", "order", "search", "page-size", "previous", "next", "status"].map((id) => document.getElementById(id));
let pageIndex = 0;

function renderPage() {
  const query = search.value.trim().toLowerCase();
  const selected = rows.filter((row) => row.element.matches(filter.value) && row.text.includes(query));
  if (order.value === "segment") selected.sort((first, second) => first.segment - second.segment);
  const size = Number(pageSize.value) || rows.length;
  const start = pageIndex * size;
  const visible = selected.slice(start, start + size);
  list.replaceChildren(...visible.map((row) => row.element));
  previous.disabled = pageIndex === 0;
  next.disabled = start + size >= selected.length;
  const scope = filter.selectedOptions[0].dataset.name + (query ? `, containing “${query}”` : "");
  statusLine.textContent = selected.length
    ? `${start + 1}–${start + visible.length} of ${selected.length.toLocaleString("en")}: ${scope}, ${order.selectedOptions[0].text}.`
    : `No match: ${scope}.`;
}

for (const control of [filter, order, search, pageSize]) {
  control.addEventListener("input", () => { pageIndex = 0; renderPage(); });
}
for (const [button, step] of [[previous, -1], [next, 1]]) {
  button.addEventListener("click", () => { pageIndex += step; renderPage(); statusLine.scrollIntoView(); });
}
for (const controls of document.querySelectorAll(".controls")) controls.hidden = false;
renderPage();
