// Making elements. Names reach the page only as text nodes.

const $ = (selector) => document.querySelector(selector);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function formatted(value, score) {
  if (value === undefined) return "";
  const text = value.toFixed(DATA.columns[score].digits);
  return Number(text) === 0 ? text.replace("-", "") : text;
}
