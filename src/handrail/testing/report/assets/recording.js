// The Recording tab, which only an instance with a video has.

const RECORDING_TONES = { partial: "unsure", failed: "broken" };

function recordingTab({ detail: { recording } }) {
  const { state, reason, path, seconds, size, sha256 } = recording;
  const fault = reason && notice(RECORDING_TONES[state], h("strong", t(`recording.${state}`)), h("span", reasonText(reason)));
  if (!path) return fault;
  const onerror = () => video.replaceWith(notice("broken", t("unplayable", { path })));
  const video = h("video", { controls: "", preload: "metadata", src: relativeAddress(path), onerror });
  const facts = [t(`recording.${state}`), duration(seconds), fileSize(size)].map((fact) => h("span", fact));
  const digest = h("span", { title: sha256 }, `SHA-256 ${sha256.slice(0, 8)}`);
  return [
    fault,
    h("p.muted.lead", t("picturesWarning")),
    h("div.files", h("figure", video, h("figcaption", facts, digest, fileLink("a.link", path, t("download"))))),
  ];
}
