/** Measurements of whatever Belay currently shows in a page. */

/** Runs in the page. Lists each text whose WCAG contrast ratio with its composited background is below 4.5. */
function listLowContrastTexts() {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  function computeLuminance(layers) {
    for (const color of ['white', ...layers]) {
      canvas.fillStyle = color
      canvas.fillRect(0, 0, 1, 1)
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((byte) => byte / 255)
      .map((channel) => (channel <= 0.04045 ? channel / 12.92 : ((channel + 0.055) / 1.055) ** 2.4))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
  }
  const listBackgrounds = (element) =>
    element ? [...listBackgrounds(element.parentElement), getComputedStyle(element).backgroundColor] : []
  const hasOwnText = ({ childNodes }) => [...childNodes].some((node) => node instanceof Text && node.data.trim())
  return [...document.querySelectorAll('.belay, .belay *')]
    .filter((element) => element.checkVisibility() && !element.closest(':disabled'))
    .filter((element) => hasOwnText(element) || element.matches('input[placeholder], select'))
    .flatMap((element) => {
      const backgrounds = listBackgrounds(element)
      const { color } = getComputedStyle(element, element.matches(':placeholder-shown') ? '::placeholder' : null)
      const luminances = [computeLuminance(backgrounds), computeLuminance([...backgrounds, color])]
      const ratio = (Math.max(...luminances) + 0.05) / (Math.min(...luminances) + 0.05)
      return ratio < 4.5 ? `contrast ${ratio.toFixed(2)}: ${element.textContent.slice(0, 60)}` : []
    })
}

/** Runs in the page. Lists the controls that extend past the left or right edge of the viewport. */
function listClippedControls() {
  return [...document.querySelectorAll('.belay :is(button, input, select, textarea)')]
    .filter((control) => control.checkVisibility())
    .filter((control) => control.getBoundingClientRect().left < 0 || control.getBoundingClientRect().right > innerWidth)
    .map((control) => `outside the viewport: ${control.textContent.slice(0, 60)}`)
}

/** Runs in the page. Commands, prompts and file contents are exempt, because they are shown verbatim. */
function listRawMarkup() {
  return [...document.querySelectorAll('.belay :is(p, dt, dd, button, figcaption, label, .belay-badge)')]
    .filter((element) => !element.matches('.belay-title, .belay-subject'))
    .filter(({ textContent }) => /`|\[belay:|^stage |\bReserve \d/.test(textContent))
    .map(({ textContent }) => `markup or jargon: ${textContent.slice(0, 120)}`)
}

/** Returns a description of each violation of contrast, layout or plain wording. */
export async function auditPage(page) {
  const checks = [listLowContrastTexts, listClippedControls, listRawMarkup]
  return (await Promise.all(checks.map((check) => page.evaluate(check)))).flat()
}

/** Selects each section and each of its panes, and calls `visit` with their names once they have loaded. */
export async function visitEveryPane(page, visit) {
  const panel = page.locator('.belay-page')
  for (const section of await panel.locator('[data-level=sections] [role=tab]').all()) {
    await section.click()
    const panes = await panel.locator('[data-level=panes] [role=tab]').all()
    for (const pane of panes.length > 0 ? panes : [section]) {
      await pane.click()
      await panel
        .getByText(/^(?:Loading|加载中)…$/)
        .first()
        .waitFor({ state: 'detached' })
      await panel.locator('[aria-busy=true]').first().waitFor({ state: 'detached' })
      await visit(`${await section.innerText()} / ${await pane.innerText()}`)
    }
  }
}
