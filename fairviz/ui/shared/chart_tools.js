// Saves or enlarges a chart that is made of HTML, and that carries its own styles.

const SCALE = 2;
const MARGIN = 16;

function copyOf(frame) {
  const chart = frame.lastElementChild;
  const host = [...chart.querySelectorAll("*")].find((element) => element.shadowRoot);
  const source = host?.shadowRoot ?? chart;
  // A copy has an input's attribute, and not its value.
  for (const input of source.querySelectorAll("input")) input.setAttribute("value", input.value);
  const copy = document.createElement("div");
  copy.append(...[...source.children].map((child) => child.cloneNode(true)));
  const { color, fontSize, lineHeight } = getComputedStyle(chart);
  const width = `${chart.clientWidth}px`;
  // A picture cannot load the page's font.
  Object.assign(copy.style, { color, fontSize, lineHeight, width, fontFamily: "sans-serif" });
  return copy;
}

// In another font, lines may break elsewhere.
function heightOf(copy) {
  const stage = document.body.appendChild(document.createElement("div"));
  stage.attachShadow({ mode: "open" }).append(copy);
  const height = copy.scrollHeight;
  stage.remove();
  return height;
}

async function save(frame, { title, filename }) {
  const copy = copyOf(frame);
  const heading = Object.assign(document.createElement("h3"), { textContent: title });
  heading.style.margin = "0 0 12px";
  copy.prepend(heading);
  const [width, height] = [parseInt(copy.style.width) + 2 * MARGIN, heightOf(copy) + 2 * MARGIN];
  copy.style.padding = `${MARGIN}px`;
  const markup = new XMLSerializer().serializeToString(copy);
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">
    <foreignObject width="100%" height="100%">${markup}</foreignObject></svg>`;
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();

  const canvas = document.createElement("canvas");
  Object.assign(canvas, { width: SCALE * width, height: SCALE * height });
  const pen = canvas.getContext("2d");
  pen.fillStyle = pageColour();
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  const link = document.createElement("a");
  Object.assign(link, { href: canvas.toDataURL("image/png"), download: `${filename}.png` });
  link.click();
}

const pageColour = () => getComputedStyle(document.querySelector(".stApp")).backgroundColor;

export default function showTools({ data, parentElement }) {
  const frame = parentElement.closest("[class*=st-key-chart-frame]");
  const [saving, enlarging] = parentElement.querySelectorAll("button");
  saving.onclick = () => save(frame, data);
  enlarging.onclick = () => {
    frame.style.setProperty("--page", pageColour());
    if (document.fullscreenElement) document.exitFullscreen();
    else frame.requestFullscreen();
  };
}
