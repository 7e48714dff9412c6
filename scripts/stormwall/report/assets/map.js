// The zoomable map. Bokeh holds the view; the visible cells are painted into one image of the view's size,
// so a frame costs the same few milliseconds with or without a graphics card.
(async () => {
  "use strict";

  const LAYER_TITLES = {
    role: "Role", motif: "Motif", domain: "Domain", cell_type: "Cell type", barrier: "Barrier",
    location: "Location", cluster: "Cluster", leading_type: "Leading cell type",
  };
  const FADED = "#ebebeb";
  const byId = (id) => document.getElementById(id);
  const sections = [...document.querySelectorAll("script.map-section")].map((tag) => JSON.parse(tag.text));
  const state = { section: null, points: null, stain: null, layer: "role", picked: new Set() };

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // Unpacking: the reverse of packing.py.

  function evenBits(key) {
    key &= 0x55555555;
    key = (key | (key >>> 1)) & 0x33333333;
    key = (key | (key >>> 2)) & 0x0f0f0f0f;
    key = (key | (key >>> 4)) & 0x00ff00ff;
    return (key | (key >>> 8)) & 0xffff;
  }

  async function unpack({ bytes, points: n, origin, step, layers }) {
    const text = atob(bytes), packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    const planes = new Uint8Array(await new Response(stream).arrayBuffer());
    const x = new Float64Array(n), y = new Float64Array(n), codes = {};
    for (let i = 0, key = 0; i < n; i++) {
      key = (key + planes[i] + (planes[n + i] << 8) + (planes[2 * n + i] << 16) + (planes[3 * n + i] << 24)) >>> 0;
      x[i] = origin[0] + step * evenBits(key);
      y[i] = origin[1] + step * evenBits(key >>> 1);
    }
    layers.forEach(({ key, regroup }, place) => {
      codes[key] = regroup ? codes.motif.map((code) => regroup[code]) : planes.subarray((4 + place) * n, (5 + place) * n);
    });
    return { x, y, codes };
  }

  // The view.

  const views = await Bokeh.embed.embed_item(JSON.parse(byId("map-frame").text), "map-plot");
  const [plotView] = views;
  const plot = plotView.model, pixels = plot.document.get_model_by_name("pixels");
  const Picture = pixels.data.image[0].constructor; // Bokeh's two-dimensional Uint32Array
  // Never 0, which a hidden or printing page reports: the view would turn into NaN for good.
  const frameSize = () => [byId("map-plot").clientWidth || 1, byId("map-plot").clientHeight || 1];
  const center = () => [(plot.x_range.start + plot.x_range.end) / 2, (plot.y_range.start + plot.y_range.end) / 2];
  const micronsPerPixel = () => (plot.x_range.end - plot.x_range.start) / frameSize()[0];
  const legend = () => state.section.layers.find(({ key }) => key === state.layer);

  function look([x, y], scale) {
    const [width, height] = frameSize();
    plot.x_range.setv({ start: x - (scale * width) / 2, end: x + (scale * width) / 2 });
    plot.y_range.setv({ start: y + (scale * height) / 2, end: y - (scale * height) / 2 });
  }

  function fit() {
    const { origin, span, radius } = state.section, size = frameSize();
    const scale = 1.04 * Math.max(...span.map((length, axis) => (length + 2 * radius) / size[axis]));
    look(origin.map((low, axis) => low + span[axis] / 2), scale);
  }

  // Painting.

  const canvas = document.createElement("canvas"), context = canvas.getContext("2d", { willReadFrequently: true });
  const asPixel = (color) => new Uint32Array(Uint8Array.of(...[1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)), 255).buffer)[0];

  function paintCells(image, width, height, left, top, scale) {
    const { x, y } = state.points, codes = state.points.codes[state.layer], { picked } = state;
    const radius = Math.max(state.section.radius / scale, 0.5), reach = Math.floor(radius);
    const halfWidths = Int32Array.from({ length: 2 * reach + 1 }, (_, row) => Math.sqrt(radius ** 2 - (row - reach) ** 2));
    const own = legend().colors.map(asPixel), faded = state.stain && opacity() < 255 ? 0 : asPixel(FADED);
    // Faded cells first, so that they hide none of the picked ones. A colour of 0 is not drawn.
    const passes = picked.size
      ? [own.map((_, code) => (picked.has(code) ? 0 : faded)), own.map((color, code) => (picked.has(code) ? color : 0))]
      : [own];
    for (const colors of passes.map((pass) => Uint32Array.from(pass))) {
      for (let i = 0; i < x.length; i++) {
        const color = colors[codes[i]], column = Math.floor((x[i] - left) / scale), row = Math.floor((y[i] - top) / scale);
        if (!color || column < -reach || column >= width + reach || row < -reach || row >= height + reach) continue;
        for (let line = Math.max(row - reach, 0), last = Math.min(row + reach, height - 1); line <= last; line++) {
          const half = halfWidths[line - row + reach], start = line * width;
          const stop = start + Math.min(column + half, width - 1);
          for (let at = start + Math.max(column - half, 0); at <= stop; at++) image[at] = color;
        }
      }
    }
  }

  const opacity = () => Number(byId("map-fade").querySelector("input").value);

  function blendWithStain(image, width, height, left, top, scale) {
    const { origin, span } = state.section, share = opacity() / 255;
    Object.assign(canvas, { width, height });
    context.drawImage(state.stain, (origin[0] - left) / scale, (origin[1] - top) / scale, span[0] / scale, span[1] / scale);
    const stain = context.getImageData(0, 0, width, height).data, cells = new Uint8Array(image.buffer);
    for (let at = 0; at < cells.length; at += 4) {
      const own = cells[at + 3] ? share : 0, under = stain[at + 3] ? 1 - share : 0;
      for (let i = at; i < at + 3; i++) cells[i] = own * cells[i] + under * stain[i] + (1 - own - under) * 255;
      cells[at + 3] = 255;
    }
  }

  function drawScaleBar() {
    const longest = 150 * micronsPerPixel(), power = 10 ** Math.floor(Math.log10(longest));
    const length = power * [5, 2, 1].find((factor) => factor * power <= longest);
    byId("map-scale").style.width = `${length / micronsPerPixel()}px`;
    byId("map-scale").textContent = length < 1000 ? `${Number(length.toPrecision(1))} µm` : `${length / 1000} mm`;
  }

  let scheduled = false;
  function repaint() {
    if (scheduled) return;
    scheduled = true;
    requestAnimationFrame(() => {
      scheduled = false;
      const density = Math.min(devicePixelRatio, 2);
      const [width, height] = frameSize().map((side) => Math.round(side * density));
      const left = plot.x_range.start, top = plot.y_range.end, scale = (plot.x_range.end - left) / width;
      if (!state.points || frameSize().includes(1)) return;
      if (state.section.radius / scale > width) return look(center(), (2 * density * state.section.radius) / width);
      const picture = new Picture(width * height, [height, width]);
      paintCells(picture, width, height, left, top, scale);
      if (state.stain && opacity() < 255) blendWithStain(picture, width, height, left, top, scale);
      pixels.data = { image: [picture], x: [left], y: [top], dw: [width * scale], dh: [height * scale] };
      drawScaleBar();
    });
  }

  // Controls.

  function showLayer(key, picked = []) {
    const { layers, total } = state.section;
    Object.assign(state, { layer: layers.some((layer) => layer.key === key) ? key : layers[0].key, picked: new Set(picked) });
    const offered = Object.keys(LAYER_TITLES).filter((name) => layers.some((layer) => layer.key === name));
    byId("map-layers").replaceChildren(...offered.map((name) =>
      element("button", { ariaPressed: name === state.layer, onclick: () => showLayer(name) }, LAYER_TITLES[name])));
    const { names, colors, counts } = legend();
    const entries = names.map((name, code) => {
      const share = (100 * counts[code]) / total;
      const onclick = () => {
        if (!state.picked.delete(code)) state.picked.add(code);
        markPicked();
      };
      return element("button", { onclick, title: `${counts[code].toLocaleString("en")} ${state.section.unit}` },
        element("i", { style: `background:${colors[code]}` }), name, element("small", {}, share < 0.5 ? "<1%" : `${share.toFixed(0)}%`));
    });
    function markPicked() {
      entries.forEach((entry, code) => (entry.ariaPressed = !state.picked.size || state.picked.has(code)));
      repaint();
    }
    byId("map-legend").replaceChildren(...entries);
    markPicked();
  }

  let latest;
  async function showSection(index, motif) {
    const section = (latest = sections[index]), points = await unpack(section);
    const stain = section.stain ? element("img", { src: section.stain }) : null;
    await stain?.decode();
    if (section !== latest) return;
    Object.assign(state, { section, points, stain });
    byId("map-section").value = index;
    byId("map-fade").hidden = !stain;
    const [shown, total] = [section.points, section.total].map((n) => n.toLocaleString("en"));
    byId("map-note").textContent = (shown === total
      ? `All ${total} ${section.unit} of ${section.name}.`
      : `An even sample of ${shown} of the ${total} ${section.unit} of ${section.name}, to keep this file small; every analysis used them all.`)
      + ` Discs mark centres to within ${section.step.toFixed(1)} µm, and are not outlines.`;
    fit();
    if (motif === undefined) showLayer(state.layer);
    else showLayer("motif", [section.layers[0].ids.indexOf(motif)]);
  }

  function describeNearest(event) {
    if (!state.points) return;
    const { x, y, codes } = state.points, box = byId("map-plot").getBoundingClientRect(), scale = micronsPerPixel();
    const atX = plot.x_range.start + (event.clientX - box.left) * scale, atY = plot.y_range.end + (event.clientY - box.top) * scale;
    let nearest = -1, least = Math.max(1.5 * state.section.radius, 4 * scale) ** 2;
    for (let i = 0; i < x.length; i++) {
      const distance = (x[i] - atX) ** 2 + (y[i] - atY) ** 2;
      if (distance < least) [nearest, least] = [i, distance];
    }
    byId("map-tip").hidden = nearest < 0;
    if (nearest < 0) return;
    const lines = state.section.layers.map(({ key, names }) => `${LAYER_TITLES[key]}: ${names[codes[key][nearest]]}`);
    byId("map-tip").textContent = [...lines, `x ${x[nearest].toFixed(0)}, y ${y[nearest].toFixed(0)} µm`].join("\n");
  }

  const isMixed = new Set(sections.map(({ unit }) => unit)).size > 1;
  byId("map-section").append(...sections.map(({ name, unit }, value) =>
    element("option", { value }, isMixed && unit === "spots" ? `${name} (Visium)` : name)));
  byId("map-section").onchange = (event) => showSection(event.target.value);
  byId("map-fade").oninput = repaint;
  byId("map-in").onclick = () => look(center(), micronsPerPixel() / 2);
  byId("map-out").onclick = () => look(center(), micronsPerPixel() * 2);
  byId("map-fit").onclick = fit;
  byId("map-plot").onpointermove = describeNearest;
  byId("map-plot").onpointerleave = () => (byId("map-tip").hidden = true);
  for (const link of document.querySelectorAll("a.locate")) {
    link.onclick = () => void showSection(sections.findIndex(({ name }) => name === link.dataset.section), link.dataset.motif);
  }
  for (const range of [plot.x_range, plot.y_range]) range.change.connect(repaint);
  await showSection(0);
  new ResizeObserver(() => look(center(), micronsPerPixel())).observe(byId("map-plot"));
})();
