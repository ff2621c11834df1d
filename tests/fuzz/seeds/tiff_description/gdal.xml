<GDALMetadata><Item name="SCALE" sample="0" role="scale">2</Item><Item name="A" domain="RPC">b</Item></GDALMetadata>
