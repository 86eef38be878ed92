// A box to draw in with a mouse, a pen or a finger. It only records the strokes: Python turns them
// into a digit.

const PEN = 0.06; // of the box's width

function paint(canvas, strokes) {
  const pen = canvas.getContext("2d");
  pen.setTransform(canvas.width, 0, 0, canvas.height, 0, 0);
  pen.clearRect(0, 0, 1, 1);
  Object.assign(pen, { lineWidth: PEN, lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  for (const stroke of strokes) {
    pen.moveTo(...stroke[0]);
    for (const point of stroke) pen.lineTo(...point);
  }
  pen.stroke();
}

// The page calls this again after each of its runs, which must not disturb a stroke in progress.
export default function showPad({ data, parentElement, setStateValue }) {
  const canvas = parentElement.querySelector("canvas");
  const state = (canvas.state ??= { strokes: data.strokes, turn: data.turn, pointer: null });

  const send = () => {
    state.turn += 1;
    setStateValue("drawing", { strokes: structuredClone(state.strokes), turn: state.turn });
  };
  const extend = (event) => {
    if (event.pointerId !== state.pointer) return;
    const box = canvas.getBoundingClientRect();
    const place = [(event.clientX - box.x) / box.width, (event.clientY - box.y) / box.height];
    state.strokes.at(-1).push(place.map((share) => Math.min(1, Math.max(0, share))));
    paint(canvas, state.strokes);
  };
  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || state.pointer !== null) return;
    canvas.setPointerCapture(event.pointerId);
    state.pointer = event.pointerId;
    state.strokes.push([]);
    extend(event);
  };
  canvas.onpointermove = extend;
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId !== state.pointer) return;
    state.pointer = null;
    send();
  };
  parentElement.querySelector("button").onclick = () => {
    Object.assign(state, { strokes: [], pointer: null });
    paint(canvas, state.strokes);
    send();
  };
  paint(canvas, state.strokes);
}
